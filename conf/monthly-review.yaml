# The month's workbook: the doubtful products that weigh most, and a random audit sample.
#   sortyard review export --config conf/monthly-review.yaml --period 2027-02 --output review-2027-02.xlsx
ledger: tables/ledger
input: tables/prices
weight: price
size: 500
audit: 200
