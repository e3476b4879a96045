cmake_minimum_required(VERSION 3.13)
project(playlist C)
add_library(playlist playlist.c)
