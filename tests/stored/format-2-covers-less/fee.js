exports.fee = (n) => {
  return n / 10;
};
