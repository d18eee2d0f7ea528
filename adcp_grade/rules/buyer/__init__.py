"""Rules that bind the buyer. They are judged on traffic, and never in a run of our own."""
