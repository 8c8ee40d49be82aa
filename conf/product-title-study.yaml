# The grid of Mathivanan, Ghani and Janor, IJ-AI 8(3), 2019: stemmed word counts, selection by correlation, five learners.
#   sortyard compare --config conf/product-title-study.yaml --input coded.csv --text title --label category
text: text
label: label
representations: [counts]
select: [correlation]
learners: [naive-bayes, knn, decision-tree, svm, random-forest]
protocol: kfold
folds: 10
