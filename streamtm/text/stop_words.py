"""Words that never name a topic.

The lists hold grammar only, and leave out what is a content word in English ("die", "war", "son"):
ready-made lists drop "fire", "help" and "world". Words of one letter are dropped by the tokenizer.
"""

_BY_LANGUAGE = {
    "social": "rt mt via amp htt http https www com lol pls plz ur im dont cant didnt doesnt isnt thats ive",
    "English": """
        about above after again against all also am among an and any are as at be because been before being
        below between both but by can cannot could did do does doing down during each either else even ever
        every few for from further get gets getting got had has have having he her here hers herself him
        himself his how if in into is it its itself just let ll many may me might more most much must my
        myself neither no nor not now of off on once only onto or other our ours ourselves out over own re
        really same shall she should since so some still such than that the their theirs them themselves
        then there these they this those though through to too under until up upon us ve very was we were
        what when where whether which while who whom whose why will with within without would yet you your
        yours yourself
    """,
    "Spanish": """
        al como con cuando de del desde donde el ella ellos en entre es esa ese eso esta estas este esto
        estos está están fue ha han hasta la las le les lo los mas mi muy más ni nos para pero por porque
        que qué se ser si sin sobre su sus sí te todo todos tras tu un una uno ya yo él
    """,
    "Portuguese": """
        ao aos da das dos ele ela eles em essa esse eu foi isso já mais meu minha na nas não os ou pela pelo
        pra sem seu sua são só tem um uma você às
    """,
    "French": """
        au aux avec ce ces cette dans des du elle est et il ils je leur mais ne nous pas qu qui sa ses sont
        sur une vous été être ça
    """,
    "Italian": """
        agli alla alle anche che chi ci dal dalla degli dei dell della delle di ed gli ho ma nel nella non per
        più questa questo sono sul sulla tra tutti
    """,
    "German": """
        aber auch auf aus bei bis dass dem den der ein eine einem einen einer für ich ist mit nach nicht noch
        nur oder sich sie sind und uns vom von vor wie wir wird zu zum zur über
    """,
    "Dutch": "aan bij dat dit een heeft het ik maar naar niet nog om ook op uit voor wat zijn",
}

STOP_WORDS = frozenset(word for words in _BY_LANGUAGE.values() for word in words.split())
