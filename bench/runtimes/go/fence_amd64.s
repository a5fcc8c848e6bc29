#include "textflag.h"

TEXT ·fence(SB), NOSPLIT|NOFRAME, $0-0
	LFENCE
	RET
