package dialect

// Names returns the attributes that say one of some facts, for any sender.
func Names(facts ...Fact) (names []string) {
	for i := range table {
		for _, fact := range facts {
			names = append(names, table[i].facts[fact]...)
		}
	}
	return names
}
