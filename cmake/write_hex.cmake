# Writes the file FROM to the file TO, as a C++ string literal of hexadecimal digits.
file(READ ${FROM} digits HEX)
file(WRITE ${TO} "\"${digits}\"\n")
