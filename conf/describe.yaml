# Look at coded titles before training: class shares, frequent words, lengths and gaps.
#   sortyard describe --config conf/describe.yaml --input coded.csv
text: title
label: code
