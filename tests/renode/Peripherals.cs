// The nRF52833's peripherals that Renode 1.16 lacks or simplifies, with the chip's offsets and timings.
using System;
using System.Collections.Generic;
using Antmicro.Renode.Core;
using Antmicro.Renode.Logging;
using Antmicro.Renode.Peripherals.Bus;
using Antmicro.Renode.Peripherals.CPU;
using Antmicro.Renode.Peripherals.Miscellaneous;
using Antmicro.Renode.Peripherals.UART;
using Antmicro.Renode.Time;

namespace Antmicro.Renode.Peripherals.Microbit
{
    // Nordic's common layout: tasks below 0x100, events from 0x100, and one interrupt bit for each event.
    public abstract class Block : IDoubleWordPeripheral, IKnownSize, INRFEventProvider
    {
        protected Block(IMachine machine) { this.machine = machine; }

        public long Size => 0x1000;
        public GPIO IRQ { get; } = new GPIO();
        public event Action<uint> EventTriggered;

        public virtual void Reset() { Array.Clear(reg, 0, reg.Length); epoch++; IRQ.Unset(); }

        public virtual uint ReadDoubleWord(long at) => this[at == 0x304 || at == 0x308 ? 0x300 : at];

        public void WriteDoubleWord(long at, uint value)
        {
            if(at < 0x100) { if(value != 0) Task(at); }
            else if(at == 0x304) this[0x300] |= value;
            else if(at == 0x308) this[0x300] &= ~value;
            else if(at == ErrorSource) this[at] &= ~value;
            else { this[at] = value; Written(at); }
            Update();
        }

        protected virtual long ErrorSource => -1;
        protected abstract void Task(long at);
        protected virtual void Written(long at) { }
        protected uint this[long at] { get => reg[at / 4]; set => reg[at / 4] = value; }

        protected void Raise(uint at) { this[at] = 1; EventTriggered?.Invoke(at); Update(); }

        // A reset, or another rise of `epoch`, cancels the action.
        protected void After(double microseconds, Action action)
        {
            var then = epoch;
            machine.ScheduleAction(TimeInterval.FromSeconds(microseconds / 1e6), _ => { if(then == epoch) action(); });
        }

        protected ulong Ram(uint address)
        {
            if(address >> 17 != 0x20000000 >> 17) this.Log(LogLevel.Error, "DMA outside RAM at 0x{0:X}", address);
            return address;
        }

        private void Update()
        {
            var pending = false;
            for(var bit = 0; bit < 32; bit++) pending |= (this[0x300] >> bit & 1) != 0 && this[0x100 + 4 * bit] != 0;
            IRQ.Set(pending);
        }

        protected readonly IMachine machine;
        protected int epoch;
        private readonly uint[] reg = new uint[0x400];
    }

    // TIMER as a counter. The stock model lacks the shortcut that clears it.
    public class Counter : Block
    {
        public Counter(IMachine machine) : base(machine) { }

        public override void Reset() { base.Reset(); (count, running) = (0, false); }

        protected override void Task(long at)
        {
            if(at < 0x008) running = at == 0;
            else if(at == 0x00c) count = 0;
            else if(at >= 0x040) this[0x500 + at] = count;
            else if(at == 0x008 && running && this[0x504] != 0)
            {
                count++;
                for(var i = 0; i < 4; i++) if(count == this[0x540 + 4 * i] && (this[0x200] >> i & 1) != 0) count = 0;
            }
        }

        private uint count;
        private bool running;
    }

    // RTC without prescaler. The stock model lacks the overflow event, which comes after 512 s.
    public class Rtc : Block
    {
        public Rtc(IMachine machine, BaseCPU cpu) : base(machine) { this.cpu = cpu; }

        public override uint ReadDoubleWord(long at) => at == 0x504 ? (uint)(Ticks() % Period) : base.ReadDoubleWord(at);

        // CLEAR and START both count from now, as the HAL gives them together.
        protected override void Task(long at)
        {
            cpu.SyncTime();
            origin = Now;
            for(var i = 0; i < 5; i++) Arm(i);
        }

        protected override void Written(long at) { if(at >= 0x540 && at < 0x550) Arm((int)(at - 0x540) / 4); }

        private ulong Ticks() { if(cpu.OnPossessedThread) cpu.SyncTime(); return (ulong)((Now - origin) * 32768); }

        // 0 to 3 are the compare registers, and 4 is the overflow.
        private void Arm(int i)
        {
            var ticks = Ticks();
            var due = ticks + 1 + ((i < 4 ? this[0x540 + 4 * i] : 0) - ticks - 1) % Period;
            var mine = ++armed[i];
            // Moved alarms cannot be cancelled, so a far one is approached in steps that they do not outlive.
            void Wait() => After(Math.Min((origin + due / 32768.0 - Now) * 1e6 + 0.1, 2e4), () =>
            {
                if(mine != armed[i]) return;
                if((Now - origin) * 32768 >= due) { Raise(i < 4 ? 0x140 + 4 * (uint)i : 0x104); due += Period; }
                Wait();
            });
            Wait();
        }

        private double Now => machine.ClockSource.CurrentValue.TotalSeconds;

        private const ulong Period = 1 << 24;
        private readonly BaseCPU cpu;
        private readonly int[] armed = new int[5];
        private double origin;
    }

    // Unlike the stock model it takes the line's time, and overruns when no DMA buffer is ready.
    public class Uarte : Block, IUART
    {
        public Uarte(IMachine machine) : base(machine) { }

        public event Action<byte> CharReceived;
        public uint BaudRate => 115200;
        public Bits StopBits => Bits.One;
        public Parity ParityBit => Parity.None;
        public ulong Overruns { get; private set; }

        public override void Reset() { base.Reset(); line.Clear(); fifo.Clear(); room = 0; }

        public void WriteChar(byte value)
        {
            line.Enqueue(value);
            if(line.Count == 1) After(ByteMicroseconds, Arrive);
        }

        protected override long ErrorSource => 0x480;

        protected override void Task(long at)
        {
            if(at == 0x000) { next = this[0x534]; room = length = this[0x538]; Raise(0x14c); Drain(); }
            else if(at == 0x008)
            {
                uint from = this[0x544], count = this[0x548];
                Raise(0x150);
                After(count * ByteMicroseconds, () =>
                {
                    if(Wired) foreach(var b in machine.SystemBus.ReadBytes(Ram(from), (int)count)) CharReceived?.Invoke(b);
                    this[0x54c] = count;
                    Raise(0x120);
                });
            }
            else this.Log(LogLevel.Error, "Task 0x{0:X} is not modelled", at);
        }

        // Enabled, at 115,200 8N1, with TX on P0.06 and RX on P1.08.
        private bool Wired => this[0x500] == 8 && this[0x524] == 0x01d60000 && this[0x56c] == 0 && this[0x50c] == 6 && this[0x514] == 40;

        private void Arrive()
        {
            var value = line.Dequeue();
            if(line.Count > 0) After(ByteMicroseconds, Arrive);
            if(!Wired) return;
            if(fifo.Count == 4) { fifo.Dequeue(); Overruns++; this[0x480] |= 1; Raise(0x124); }
            fifo.Enqueue(value);
            Drain();
            Raise(0x108);
        }

        private void Drain()
        {
            while(room > 0 && fifo.Count > 0)
            {
                machine.SystemBus.WriteByte(Ram(next++), fifo.Dequeue());
                if(--room == 0) { this[0x53c] = length; Raise(0x110); }
            }
        }

        private const double ByteMicroseconds = 1e7 / 115200;
        private readonly Queue<byte> line = new Queue<byte>(), fifo = new Queue<byte>();
        private uint next, room, length;
    }

    // The I2C controller with EasyDMA, and the one chip on its bus.
    public class Twim : Block
    {
        public Twim(IMachine machine, Lsm303agr sensor) : base(machine) { this.sensor = sensor; }

        // The times that the controller was turned off before its STOP had gone out.
        public ulong CutShort { get; private set; }

        public override void Reset() { base.Reset(); active = false; }

        protected override long ErrorSource => 0x4c4;

        protected override void Task(long at)
        {
            if(this[0x500] != 6) return;
            if(at == 0x008) Phase(this[0x548], 0x160, () =>
            {
                sensor.Write(machine.SystemBus.ReadBytes(Ram(this[0x544]), (int)(this[0x54c] = this[0x548])));
                if(Short(7)) Task(0x000); else if(Short(9)) Task(0x014);
            });
            else if(at == 0x000) Phase(this[0x538], 0x15c, () =>
            {
                machine.SystemBus.WriteBytes(sensor.Read((int)(this[0x53c] = this[0x538])), Ram(this[0x534]));
                if(Short(12)) Task(0x014);
            });
            else if(at == 0x014) Clock(1, () => { active = false; Raise(0x104); });
            else this.Log(LogLevel.Error, "Task 0x{0:X} is not modelled", at);
        }

        protected override void Written(long at)
        {
            if(at == 0x500 && this[at] == 0 && active) { CutShort++; epoch++; active = false; }
        }

        private void Phase(uint bytes, uint last, Action done)
        {
            active = true;
            // SCL is P0.08 and SDA P0.16.
            if(sensor.Present && this[0x588] == 0x19 && this[0x508] == 8 && this[0x50c] == 16)
                Clock(10 + 9 * bytes, () => { Raise(last); done(); });
            else
                Clock(10, () => { this[0x4c4] |= 2; Raise(0x124); });
        }

        private void Clock(uint bits, Action done)
        {
            if(this[0x524] == KHz400) this.Log(LogLevel.Error, "At 400 kHz the clock is low too briefly: erratum 219");
            After(bits * 2.5 * KHz400 / this[0x524], done);
        }

        private bool Short(int bit) => (this[0x200] >> bit & 1) != 0;

        private const uint KHz400 = 0x06400000;
        private readonly Lsm303agr sensor;
        private bool active;
    }

    // The ADC: one single-ended channel against a quarter of the supply, paced by its own timer.
    public class Saadc : Block
    {
        public Saadc(IMachine machine, Microphone microphone) : base(machine) { this.microphone = microphone; }

        public override void Reset() { base.Reset(); (started, sampling) = (false, false); }

        protected override void Task(long at)
        {
            if(this[0x500] != 1) return;
            if(at == 0x000)
            {
                // The pointer is taken now, and may then be set for the next block.
                (target, count, started) = (this[0x62c], this[0x630], true);
                Raise(0x100);
                if(sampling) FillBlock();
            }
            else if(at == 0x004 && started && !sampling) { (sampling, time) = (true, Now); FillBlock(); }
            else if(at == 0x008) { epoch++; (started, sampling) = (false, false); Raise(0x114); }
            else this.Log(LogLevel.Error, "Task 0x{0:X} is not modelled", at);
        }

        private void FillBlock()
        {
            uint config = this[0x518], divisor = this[0x5f8] & 0x7ff;
            if(this[0x5f8] >> 12 != 1 || divisor < 80 || config >> 12 != 1) this.Log(LogLevel.Error, "These settings are not modelled");
            int conversions = 1 << (int)this[0x5f4], top = 256 << 2 * (int)this[0x5f0];
            var gain = new[] { 1 / 6.0, 0.2, 0.25, 1 / 3.0, 0.5, 1, 2, 4 }[config >> 8 & 7];
            var step = divisor / 16e6;
            After(Math.Max(time + count * conversions * step - Now, 1e-6) * 1e6, () =>
            {
                var bytes = new List<byte>();
                for(var i = 0; i < count; i++)
                {
                    var sum = 0.0;
                    // Input 3 is P0.05.
                    for(var j = 0; j < conversions; j++, time += step) sum += this[0x510] == 4 ? microphone.Level(time) : 0;
                    bytes.AddRange(BitConverter.GetBytes((short)Math.Clamp(Math.Round(sum / conversions * 4 * gain * top), 0, top - 1)));
                }
                machine.SystemBus.WriteBytes(bytes.ToArray(), Ram(target));
                started = false;
                Raise(0x104);
            });
        }

        private double Now => machine.ClockSource.CurrentValue.TotalSeconds;

        private readonly Microphone microphone;
        private uint target, count;
        private bool started, sampling;
        private double time;
    }
}
