package recommender

// maxValue is the most cores or bytes that any input may state. It keeps every
// result exact in a float64 and, even in thousandths, inside an int64.
const maxValue = 1 << 50
