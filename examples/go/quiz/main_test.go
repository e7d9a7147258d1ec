package main

func Example() {
	main()
	// Output: CDEBEEDCBA
}
