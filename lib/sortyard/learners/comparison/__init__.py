"""Which learner is best: splits, trials, the leaderboard and what the winner relies on."""
