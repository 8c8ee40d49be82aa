# Check each new batch of theses against all earlier ones, and keep every batch's results.
#   sortyard reuse --config conf/reuse.yaml --input march.parquet --period 2027-03
id: id
text: text
date: date
index: thesis-index
output: reused
passages: passages
common: 20
