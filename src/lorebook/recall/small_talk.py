"""The words with which people steer an agent. They name no subject, so they call for no knowledge."""

import re

from lorebook.recall.analyzer import terms

_ENGLISH = """
ok okay k kk yes yeah yep yup ya nope nah sure fine good great nice cool perfect awesome excellent amazing
brilliant wonderful lovely exactly correct right wrong bad worse better best thanks thank thx ty cheers
please pls sorry oops hmm huh ah oh wow hi hello hey bye goodbye morning night lgtm sgtm wait hold hang stop
cancel abort pause never mind nevermind forget ignore skip continue carry go ahead proceed resume keep going
next previous last first second third one two three option step rest remaining all everything anything
something nothing else same another different way instead still already yet later today tomorrow soon back
over out up down off away anyway actually really maybe probably definitely absolutely almost quite much many
less bit little try retry redo undo revert repeat fix change update make made let get got give take put use
add remove delete drop leave run rerun start begin finish complete done ship send commit push merge apply
accept approve agree check double look see show tell say said explain describe summarize summarise summary
mean meant think thought know understand understood sound seem sense work worked fail broken broke happen
help need want like love prefer thing stuff job idea plan approach answer question problem issue error bug
test code file line result output detail progress status ready enough close whatever doesn didn isn aren
wasn won haven shouldn wouldn couldn shorter longer simpler clean move follow suggest suggestion recommend
appreciate well call decide choice choose pick part point time moment minute sec
"""
_CHINESE = (
    "没问题|没关系|不客气|辛苦了?|"
    "谢谢|感谢|多谢|你好|您好|再见|继续|接着|下一步|下一个|上一个|第[一二三]个|可以|好的|明白|"
    "知道|收到|不错|不对|不行|不用|不要|算了|等一下|等等|"
    "稍等|停止|取消|撤销|重试|再试|试试|一次|一下|一遍|重新|开始|完成|"
    "就这样|这样|那样|这个|那个|看起来|看看|提交|修改|修复|运行|执行|测试|"
    "解释|总结|什么|怎么样?|为什么|意思|还是|问题|方案|同意|"
    "按照?|帮我|麻烦|现在|剩下|全部|有点|[好行对是嗯哦吧吗呢啊了的请我你它这那再就都很太也先做改说来去没有不要错棒]"
)
_CHINESE_GRAMMAR = (
    "应该|应当|怎么[样办]?|如何|为什么|什么|哪些|这个|那个|一个|一下|帮我|可以|需要|是否|[请的了吗呢吧]"
)

WORDS = frozenset(terms(_ENGLISH))


def without_chinese(text: str) -> str:
    return text if text.isascii() else re.sub(_CHINESE, " ", text)


def without_grammar(text: str) -> str:
    """Chinese has no spaces, so these words form pairs with their neighbours that no entry could hold."""
    return text if text.isascii() else re.sub(_CHINESE_GRAMMAR, " ", text)
