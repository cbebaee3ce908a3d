import { defineTool, RetryableError, ToolError, z } from 'errand';

const places = z.object({
  results: z
    .array(z.object({ name: z.string(), country: z.string().optional(), latitude: z.number(), longitude: z.number() }))
    .default([]),
});
const figures = z.array(z.number().nullable());
const forecast = z.object({
  current: z.object({ temperature_2m: z.number() }),
  daily: z.object({
    time: z.array(z.string()),
    temperature_2m_min: figures,
    temperature_2m_max: figures,
    precipitation_probability_max: figures,
  }),
});

async function get(url: string, query: Record<string, string>, signal: AbortSignal): Promise<unknown> {
  const response = await fetch(`${url}?${new URLSearchParams(query)}`, { signal }).catch((error: Error) => {
    throw new RetryableError(`Open-Meteo could not be reached: ${error.message}`);
  });
  if (response.ok) return response.json();
  const Fault = response.status === 429 || response.status >= 500 ? RetryableError : ToolError;
  throw new Fault(`Open-Meteo answered ${response.status}.`);
}

export default defineTool({
  name: 'get_weather',
  description: "Get a city's temperature now, and its forecast for three days.",
  input: z.object({
    city: z.string().min(2).describe('Its English name alone'),
    country: z
      .string()
      .length(2, 'must be a two-letter code such as DE, or left out')
      .optional()
      .describe('Two letters'),
  }),
  effect: 'read',
  cache: '10m',
  async run({ city, country }, { signal }) {
    const {
      GEOCODING_URL = 'https://geocoding-api.open-meteo.com/v1/search',
      FORECAST_URL = 'https://api.open-meteo.com/v1/forecast',
    } = process.env;
    const search = { name: city, ...(country && { countryCode: country.toUpperCase() }) };
    const [place] = places.parse(await get(GEOCODING_URL, search, signal)).results;
    if (!place) throw new ToolError(`No place is called ${city}.`, { next: 'check the spelling, or ask the user.' });

    const query = {
      latitude: String(place.latitude),
      longitude: String(place.longitude),
      current: 'temperature_2m',
      daily: 'temperature_2m_min,temperature_2m_max,precipitation_probability_max',
      forecast_days: '3',
      timezone: 'auto',
    };
    const { current, daily } = forecast.parse(await get(FORECAST_URL, query, signal));
    const days = daily.time.map((date, day) => ({
      date,
      minCelsius: daily.temperature_2m_min[day],
      maxCelsius: daily.temperature_2m_max[day],
      rainChancePercent: daily.precipitation_probability_max[day],
    }));
    return { city: place.name, country: place.country, celsiusNow: current.temperature_2m, days, source: 'Open-Meteo' };
  },
});
