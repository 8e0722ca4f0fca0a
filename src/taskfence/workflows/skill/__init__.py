"""Skills, and whether their contracts fit a job."""
