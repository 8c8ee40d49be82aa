# A vector for each abstract, from the sentence encoder that suits the collection's language.
#   sortyard embed --config conf/embed.yaml --input abstracts.csv --output vectors
id: id
text: [title, abstract]
representation: sentence
