"""What a run concluded: the saved records, the verdict, baselines, merging and comparing."""
