# The grid of Salih and Khalaf, IJEECS 22(3), 2021: three learners with and without SMOTE, five times five-fold.
# Unlike the study's, this SMOTE sees the training folds only.
#   sortyard compare --config conf/student-study.yaml --input students.arff --label result
# For its other protocols, add --protocol loo or --protocol training.
label: label
learners: [naive-bayes, svm, mlp]
balance: [none, smote]
smote_percent: 50
smote_neighbours: 5
protocol: repeated
repeats: 5
folds: 5
