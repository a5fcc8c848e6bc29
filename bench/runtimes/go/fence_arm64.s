#include "textflag.h"

TEXT ·fence(SB), NOSPLIT|NOFRAME, $0-0
	ISB $15
	RET
