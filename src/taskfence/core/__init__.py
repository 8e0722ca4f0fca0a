"""Pure decisions: facts in, verdicts out. Nothing here touches a file, clock or process."""
