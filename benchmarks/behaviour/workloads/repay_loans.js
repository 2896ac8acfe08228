// Work out repayment plans with big.js, and print the interest paid and its spread.
const Big = require("./big");

let total = Big(0);
let squares = Big(0);
const LOANS = 60;
for (let loan = 0; loan < LOANS; loan++) {
  const months = 24 + 12 * (loan % 4);
  const rate = Big(250 + 7 * loan).div(Big(10).pow(4)).div(12).round(8);
  const growth = rate.plus(1).pow(months).round(20);
  let balance = Big(5000 + 750 * loan);
  const payment = balance.times(rate).times(growth).div(growth.minus(1)).round(2);
  let paid = Big(0);
  while (balance.gt(0)) {
    const interest = balance.times(rate).round(2);
    paid = paid.plus(interest);
    balance = balance.plus(interest).minus(payment.toFixed(2));
  }
  total = total.plus(paid);
  squares = squares.plus(paid.times(paid));
}
const spread = squares.div(LOANS).minus(total.div(LOANS).pow(2)).sqrt();
console.log(`interest ${total.toFixed(2)}, spread ${spread.toFixed(2)}`);
