- id: lorebook-check
  name: Lorebook guards
  description: Checks what the staged changes add against the team's published rules.
  entry: lorebook check --staged
  language: python
  pass_filenames: false
  always_run: true
