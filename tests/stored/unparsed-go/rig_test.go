package add

const three = 3
