package rocm

// Search lets the tests, which import rocmtest and so stand outside the package, search below a folder of their own.
var Search = search
