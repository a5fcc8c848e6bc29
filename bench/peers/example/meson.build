# A copy for the tests to find.
configure_file(input: 'weft-peer-python.py', output: 'weft-peer-python.py', copy: true)
