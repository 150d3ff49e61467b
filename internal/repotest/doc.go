// Package repotest tests the repository itself: what each package may import,
// what the library requires of its importers, and that it can be imported.
package repotest
