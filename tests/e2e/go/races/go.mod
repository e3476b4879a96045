module example.test/races

go 1.26
