import requests

prices = requests.get(PRICES)
