"""What joins other libraries' learners to Sortyard's rows and stages."""
