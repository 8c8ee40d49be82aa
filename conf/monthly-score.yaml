# An office's monthly run: each product is coded once, and every observation gets its product's code.
#   sortyard score --config conf/monthly-score.yaml --input scraped/2027-02.csv --period 2027-02
model: food
id: [shop, id]
ledger: tables/ledger
output: tables/prices
rules: conf/rules.yaml
