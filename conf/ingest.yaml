# Copy coded titles into Delta, with every field as text.
#   sortyard ingest --config conf/ingest.yaml --input coded.xlsx
output: tables/coded
