# Put a version in use. Kept under version control, this file is the record of which one is.
#   sortyard promote --config conf/promote.yaml
model: products/1
