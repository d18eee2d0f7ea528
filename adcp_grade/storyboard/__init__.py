"""The storyboard language: planning a run, acting out its steps, and checking the replies."""
