- id: lspsteer
  name: lspsteer check
  description: Fails if the change introduces a type error anywhere in the project. Needs lspsteer on PATH.
  entry: lspsteer check
  language: system
  # A change can break files that it does not touch, and deleting a file is a change too.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
