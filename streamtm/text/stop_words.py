"""Words that never name a topic.

The lists hold grammar only, and leave out what is a content word in English ("die", "war", "son"):
ready-made lists drop "fire", "help" and "world". Words of one letter are dropped by the tokenizer.
`auto` learns from the stream which other words say nothing.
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
    "Nordic": "att av det efter eller ett från för har ikke inte jag jeg kan och og på som til är",
    "Finnish": "ei että ja joka kuin kun myös mutta niin oli ovat",
    "Polish and Czech": "być czy dla jak jako już może nie oraz po przez się tego tym ze że jsem jsou také",
    "Romanian": "această cu după în nu pe pentru sunt să și şi",
    "Hungarian": "az egy ez hogy már nem és",
    "Greek": "από για δεν είναι θα και με να οι που σε στα στη στην στο τα τη την της τις το τον του τους των",
    "Russian and Ukrainian": """
        без бы был была были было быть вам вас во вот все всё вы где да для до его ее если есть еще ещё её же за из
        или им их как когда кто ли мне мы на нам нас не нет ни но ну об он она они от очень по под после при про со
        так также там то только ты уже чем что чтобы эта эти это этого этом этот але від це що як
    """,
    "Turkish": """
        ama bana bir bu bunu daha değil diye gibi hiç için ile ise kadar ki mu mü mı nasıl neden olan olarak oldu
        sonra veya yok çok şey şu
    """,
    "Arabic and Persian": """
        أن أنا أو إذا إلى إن الآن التي الذي الى ان او اي بعد بين ثم حتى على عن عند غير في فيه قبل قد كان كانت كل
        كما لا لقد لكن لم لن له ما مع من منذ هذا هذه هل هناك هو هي ولا وفي يا از است این با برای به در را که
    """,
    "Hindi": """
        अपने अब आप इस उस एक और कर करने का कि किया की कुछ के को कोई क्या गई गए गया जो तक तो था थी थे ने नहीं पर
        बहुत बाद भी मैं में यह ये रहा रही रहे लिए लेकिन वह वो साथ से हम ही हुआ हुई हुए है हैं हो
    """,
    "Indonesian and Tagalog": "akan dari dengan ini itu juga ke pada saya tidak untuk yang yg ang ay mga ng",
    "Korean": """
        것은 것이 그리고 그런데 너무 대한 대해 때문에 에서 위해 이런 입니다
        있는 있다 있습니다 정말 하고 하는 한다 합니다 했다
    """,
    "Chinese": "的 了 是 在 和 也 都 就 吗 呢 吧 啊 这 那 我 你 他 她 们 這 嗎 們 我们 你们 他们 这个 一个 什么 何",
    "Thai": "การ ที่ และ ของ ได้ ให้ ไม่ เป็ ป็น ควา วาม ว่า จาก กับ แต่ นี้ แล้ ล้ว ค่ะ",
}

STOP_WORDS = frozenset(word for words in _BY_LANGUAGE.values() for word in words.split())
