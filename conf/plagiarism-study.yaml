# The grid of Bhuyar and Deshmukh, IJ-AI 14(3), 2025: five ensembles with and without preparation, on an 80/20 split.
# Join the `reused_share` of `sortyard reuse` to a table of numbers about the documents, or name another --label.
#   sortyard compare --config conf/plagiarism-study.yaml --input papers.csv --drop top_source,status
# Such a regression is no evidence against an author.
label: reused_share
task: regression
learners: [random-forest, bagging, gradient-boosting, xgboost, adaboost]
prepare: [none, full]
protocol: holdout
test_share: 0.2
