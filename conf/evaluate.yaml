# Measure the model in use on titles that it has not seen.
#   sortyard evaluate --config conf/evaluate.yaml --input checked.csv
model: products
