# The classic grid of Liaskovska et al., IJECE 15(3), 2025: five kinds of features by two learners.
#   sortyard compare --config conf/moderation-study.yaml --input messages.csv
# For its three networks, which need the extra `neural`, add:
#   --learners cnn,lstm,frozen-encoder --representations words
text: text
label: label
representations: [counts, ngrams, tfidf, cbow, skipgram]
learners: [logistic, svm]
protocol: holdout
