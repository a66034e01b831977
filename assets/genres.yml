# What scripts/sample_texts.py asks for. A genre has `share` batches in each round, and
# its texts have at most `tokens` tokens after their opening.
genres:
  criticism:
    share: 6
    tokens: 24
    headings:
      - "Critics found the {topic} {tone}. \"Well acted, if slow,\" one wrote. The Guardian's review: \""
      - "The new {topic} is {tone}, reviewers agree. Variety's critic wrote: \""
      - "The {topic} is {tone}. The site's critical consensus reads, \""
    topics: film, movie, comedy, drama, thriller, documentary, sequel, novel, album, play, series, game, musical, memoir
    tones: brilliant, dull, moving, a mess, charming, disappointing, gripping, tedious, uneven, delightful, dreadful, flawed but fun, forgettable, superb, pretentious, lifeless, witty, mediocre
    openings: A|An|The|It's|It|This|Though|Despite|While|Not|There's|If|Too|What|One of|For all|Even|Never|At once|Neither|Hardly|As|Its|You|Far from|Nothing|With|Rarely
  reviews:
    share: 3
    tokens: 24
    headings:
      - "Customers reviewed the {topic} online. One review, titled \"{tone}\", says: \""
      - "My {topic} review. Verdict: {tone}\n\n"
    topics: restaurant, hotel, airline, app, laptop, dress, car, cafe, dentist, course, mattress, toy, medicine, shop, blender, employer, shampoo, book, gym
    tones: one star, five stars, two stars, four stars, awful, great, just okay, never again, loved it, a waste of money, highly recommended, not worth it
    openings: I|We|The|My|This|It|Not|Very|So|Don't|Absolutely|After|Would|Never|Really|I was|Our|They
  requests:
    share: 5
    tokens: 20
    headings:
      - "Support forum: problem with my {topic}\n\nHi,"
      - "Help with {topic}?\n\nHello,"
      - "Customer service chat about {topic}.\nCustomer:"
    topics: order, delivery, refund, account, password, invoice, payment, subscription, booking, flight, phone, internet, printer, insurance claim, loan, card, bank, tax return, prescription, appointment, rent, energy bill, software update, email, warranty, visa, payroll, ticket, address, login
    openings: " I| My| How do I| Can I| Why| I need| Please| Is there| What| Where| When will| Could you| I can't| I want to| I was| The| How long| Do you| I tried| I haven't| Is it| I'd like"
  commands:
    share: 1
    tokens: 11
    headings:
      - "For {topic}, just say: \"OK Google,"
      - "To get {topic}, ask: \"Alexa,"
    topics: music, the weather, alarms, reminders, directions, recipes, shopping, news, lights, a taxi, a table, messages, meetings, scores, translations
    openings: " play| set| what| turn| find| tell me| book| add| remind me| call| how| show| cancel| send| is| order| when| where"
  questions:
    share: 5
    tokens: 13
    headings:
      - "{topic} trivia quiz\n\nQ:"
      - "Questions about {topic}\n\n1."
    topics: History, Science, Geography, Sports, Music, Animals, Health, Food, Literature, Law, Money, Computers, Space, Religion, Language, Travel, Politics, Television, Cars, Art, Chemistry, Parenting, Business
    openings: " What| What is| What was| What does| What are| Who| Who was| Where| When| Why| How| How many| How much| How do| Which| In what| Is| Can| Does| Should| Name the| What kind of"
  chat:
    share: 7
    tokens: 16
    headings:
      - "One {tone} user commented on the {topic} post: \""
      - "\"I'm so {tone},\" she tweeted about {topic}. \""
      - "A {tone} reply in the {topic} thread:\n\n\""
    topics: football, politics, dating, work, school, family, gaming, pets, music, TV, food, money, health, news, travel, weather
    tones: angry, happy, sad, scared, surprised, disgusted, grateful, confused, excited, worried, proud, sorry, amused, annoyed, curious, sarcastic, bored, rude, hopeful, embarrassed, calm, skeptical
    openings: I|I'm|You|That|This|Oh|Wow|Lol|Thanks|Why|What|So|It's|No|Yeah|He|She|They|Just|My|Haha|Ugh|Please|How|Not|OMG|Well|Good|Damn|We|Don't|If
