"""The run: planning it, the loop over storyboards and steps, and the results that come out."""
