"""The dashboard and the HTTP API. They parse requests, call the facade and present the result."""
