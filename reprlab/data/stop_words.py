"""English function words. The list holds no noun or content verb, since any of them may be a topic."""

_ENGLISH = """
a an the this that these those some any each every all both either neither such other another same own
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves who whom whose which what
am is are was were be been being have has had having do does did doing
will would shall should can could may might must
and or but nor so yet if then than because as while although though whether unless until since
of in on at by for with without from to into onto about between among through during within upon via per
here there when where why how also too very just only even ever again once more most much many
i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's she's it's they're they've
that's there's what's s t
"""

ENGLISH = frozenset(_ENGLISH.split())

# Topics leave these out too. Models keep them, since "not" or "up" can decide a label.
_UNINFORMATIVE = """
no not don't doesn't didn't isn't wasn't aren't haven't hasn't won't can't cannot couldn't wouldn't shouldn't
don doesn didn isn wasn re ve ll m d up down out off over under after before now still already yes let get got
"""
FOR_TOPICS = ENGLISH | frozenset(_UNINFORMATIVE.split())
_CHINESE = "可能 可以 没有 进行 成为 认为 需要 包括 使用 表示 应该 不会 不能 能够 具有 人们 时候 称为 作为"
CHINESE = frozenset(_CHINESE.split())
