# Rules for `sortyard score --rules`, on the demo's made-up codes. The first rule that matches decides.
rules:
  - name: chocolate milk is milk
    words: chocolate milk
    without: [bar, truffle*]
    code: 02.10
  - name: multipacks of drinks
    pattern: '\d+ ?x ?330 ?ml'
    words: [cola, lemonade, tonic]
    code: 04.20
  - name: dear at the corner shop
    columns:
      shop: Corner Cart
      price: {above: 40}
    review: true
