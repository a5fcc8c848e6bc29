# A copy for the tests to find.
bench_programs += fs.copyfile('weft-peer-python.py')
