# Code scraped titles with the model in use.
#   sortyard score --config conf/score.yaml --input 'scraped/2027-01/*.csv' --period 2027-01
model: products
output: tables/scored
