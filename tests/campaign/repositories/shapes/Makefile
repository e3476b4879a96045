CC = gcc
libshapes.a: src/shapes.o
	ar rc $@ $^
src/shapes.o: src/shapes.c
	cd src && $(CC) -std=c99 -DSHAPES_MARK=0x2c -I../include -c shapes.c
