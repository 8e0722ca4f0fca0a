"""Git's doors: the commit, the push, and a range of commits."""
