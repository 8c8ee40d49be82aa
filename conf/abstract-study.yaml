# The grid of Pradana et al., IJAAS 15(2), 2026: four representations by two methods by k = 2 to 6.
#   sortyard compare --config conf/abstract-study.yaml --input theses.parquet --text abstract
text: text
representations: [counts, tfidf, bert, sentence]
algorithms: [kmeans, agglomerative]
k: [2, 3, 4, 5, 6]
