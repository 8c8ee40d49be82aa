# Learn codes from titles. At least 95% of the rows that are coded automatically will be right.
#   sortyard train --config conf/train.yaml
input: tables/coded
text: title
label: code
model: products
learner: linear
metric: accuracy
precision: 0.95
