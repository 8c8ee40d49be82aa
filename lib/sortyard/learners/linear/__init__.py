"""The default learner: one squared-hinge SVM for each class, on hashed words and n-grams."""
