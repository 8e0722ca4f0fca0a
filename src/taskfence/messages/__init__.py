"""What is said when nothing is refused: results, notices and warnings of conflicts."""
