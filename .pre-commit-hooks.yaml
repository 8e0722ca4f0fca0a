- id: taskfence
  name: taskfence
  description: Refuse a commit that touches paths which belong to someone else.
  entry: taskfence hook pre-commit
  language: python
  stages: [pre-commit, pre-merge-commit, manual]
  # pre-commit passes no deletions or rename sources, so the hook always runs, and asks git.
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
